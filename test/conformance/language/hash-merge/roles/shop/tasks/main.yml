- name: Every level adds its keys, and a list is replaced
  assert:
    that:
      - db.image == 'postgres' and db.engine == 'sql' and db.zone == 'east'
      - db.size == '5Gi' and db.claim == 'shop-data' and db.ports == [3]
      - "db.limits == {'cpu': 2, 'memory': '1Gi'}"
      - db.note | length == 9
