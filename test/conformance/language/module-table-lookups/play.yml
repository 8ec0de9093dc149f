- hosts: localhost
  gather_facts: false
  tasks:
    - name: INI and properties
      assert:
        that:
          - lookup('ini', 'user', section='db', file='app.ini') == 'admin'
          - lookup('ini', 'path section=db file=app.ini') == '/srv/db 100%'
          - lookup('ini', 'path', section='db', file='app.ini', interpolation=false) == '%(root)s/db 100%%'
          - lookup('ini', 'hosts', section='db', file='app.ini').splitlines() == ['', 'one', '', 'two']
          - lookup('ini', 'user', section='db', file='app.ini', case_sensitive=true, default='none') == 'none'
          - query('ini', 'host_|ro', section='db', file='app.ini', re=true) == ['/srv', '2']
          - query('ini', 'user.name', 'empty', 'absent', type='properties', file='app.properties') == ['web', '', '']
          - lookup('ini', 'user', section='absent', file='app.ini', errors='ignore') is none
    - name: CSV
      assert:
        that:
          - lookup('csvfile', 'a') == '1'
          - lookup('csvfile', 'db file=ports.csv delimiter=,') == '5432'
          - lookup('csvfile', 'web', file='ports.csv', delimiter=',', col=2).splitlines() == ['a, "b"', 'c']
          - lookup('csvfile', '80', file='ports.csv', delimiter=',', keycol=1, col=0) == 'web'
          - query('csvfile', 'absent') == [] and lookup('csvfile', 'absent', default='d') == 'd'
    - name: The variables of a template
      assert:
        that:
          - lookup('template', 'about.j2') | trim == 'about.j2 about.j2 True Ansible managed [[ x ]]'
          - "lookup('template', 'about.j2', template_vars={'ansible_managed': 'Mine'}) is search('True Mine')"
          - "lookup('template', 'about.j2', variable_start_string='[[', variable_end_string=']]', template_vars={'x': 7}) is search('}} 7$')"
          - lookup('unvault', 'ansible.csv') | length == 4
    - name: Hosts
      assert:
        that:
          - query('inventory_hostnames', 'all:!db') == ['w1']
          - query('inventory_hostnames', 'web:&db') == ['w2']
          - query('inventory_hostnames', 'web[0]', 'd*') == ['w1', 'd1', 'w2']
