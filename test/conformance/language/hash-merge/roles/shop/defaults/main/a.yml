db:
  image: postgres
  size: 1Gi
  ports: [1, 2]
  limits: {cpu: 1, memory: 1Gi}
  claim: "{{ shop_name }}-data"
