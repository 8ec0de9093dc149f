- hosts: localhost
  environment:
    PATH: "/opt/tools:{{ ansible_env.PATH }}"
    PLAIN: plain
  tasks:
    - {name: Read it, shell: echo "$PATH", register: path}
    - {name: Text is passed over, command: "true", environment: A=b}
    - name: Check
      assert:
        that:
          - path.stdout == '/opt/tools:' + lookup('env', 'PATH')
          - ansible_env.PLAIN == 'plain' and ansible_local == {}
