top-level:
  children:
    web-servers: {hosts: {one: {ansible_connection: local, labels: {a: 1}}}}
