# Delegation to another host, its facts, jobs on it, and a new connection to it.
- hosts: localhost
  gather_facts: false
  tasks:
    - name: Gather another host's facts
      setup: {gather_subset: ["!all", "!min", env]}
      delegate_to: bastion
      delegate_facts: true
    - name: Run on each in a loop
      shell: echo "$SSH_CONNECTION $WORD"
      environment: {WORD: "it's"}
      delegate_to: "{{ item }}"
      loop: [bastion, twin]
      register: each
    - name: Check the results
      assert:
        that:
          - "'SSH_CONNECTION' in hostvars.bastion.ansible_facts.env and ansible_facts.env is undefined"
          - each.results | map(attribute='stdout') | select('match', "127.* it's$") | list | length == 2
- hosts: bastion
  gather_facts: false
  tasks:
    - name: Note the connection
      shell: echo "$SSH_CONNECTION"
      register: before
    - name: Start a job
      command: sh -c 'sleep 1; echo done'
      async: 30
      poll: 0
      register: job
    - meta: reset_connection
    - name: Note it again
      shell: echo "$SSH_CONNECTION"
      register: after
    - name: Wait for the job
      async_status: {jid: "{{ job.ansible_job_id }}"}
      register: ended
      until: ended is finished
      retries: 60
      delay: 1
    - name: Check the results
      assert: {that: "before.stdout != after.stdout and ended.stdout == 'done'"}
