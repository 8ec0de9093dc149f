# The flags for connections and for `become`, and the keywords that win over them.
- hosts: all:localhost
  gather_facts: false
  serial: 1
  vars: {ansible_pipelining: true, ansible_python_interpreter: /usr/bin/python3}
  tasks:
    - name: Become the flag's user
      command: {cmd: id -un, chdir: /}
      register: flagged
    - name: Become the task's user
      command: {cmd: id -un, chdir: /}
      become_user: daemon
      register: named
    - name: Stay
      command: id -un
      become: false
      register: stayed
    - name: Check the results
      assert: {that: "[flagged.stdout, named.stdout, stayed.stdout] == ['nobody', 'daemon', 'root']"}
