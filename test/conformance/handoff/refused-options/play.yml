# A module of runbook's own goes to Ansible for an option that only Ansible has.
- hosts: localhost
  gather_facts: false
  tasks:
    - name: Make an archive
      shell: mkdir old out && echo 1 >old/file && tar cf old.tar old
    - name: Unpack it with an option of tar
      unarchive: {src: "{{ playbook_dir }}/old.tar", dest: "{{ playbook_dir }}/out", extra_opts: [--transform=s/old/new/]}
    - name: Write a file with an SELinux type
      template: {src: name.j2, dest: "{{ playbook_dir }}/name", setype: etc_t}
    - name: Edit it in a rare encoding
      replace: {path: "{{ playbook_dir }}/name", regexp: local, replace: "\u20ac", encoding: cp858}
    - name: Read it
      slurp: {src: "{{ playbook_dir }}/name"}
      register: read
    - name: Check the results
      assert:
        that:
          - (playbook_dir ~ '/out/new/file') is file
          - read.content == '1Whvc3QK'
