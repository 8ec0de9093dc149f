# Every task keyword works on a Python module.
- hosts: localhost
  gather_facts: false
  module_defaults:
    counter: {path: "{{ playbook_dir }}/count"}
  tasks:
    - name: Retry until it has counted to three
      counter: {note: "{{ omit }}"}
      register: retried
      until: retried.count >= 3
      delay: 0
    - name: Give it an environment
      counter:
      environment: {SHADE: "dark 'blue' $HOME"}
      register: shaded
      changed_when: false
    - name: See that the environment is gone
      counter:
      register: plain
    - name: Skip one that has no check mode
      careless:
      check_mode: true
    - name: Run out of time
      counter: {sleep: 30}
      timeout: 1
      register: late
      ignore_errors: true
    - name: Run it in the background
      counter: {sleep: 0.5, note: background}
      async: 30
      poll: 0
      register: job
    - name: Wait for it
      async_status: {jid: "{{ job.ansible_job_id }}"}
      register: ended
      until: ended is finished
      retries: 60
      delay: 1
    - name: Poll it
      counter: {note: polled}
      async: 30
      poll: 1
      register: polled
    - name: Hide it
      counter: {note: hush}
      no_log: true
      register: hidden
    - block:
        - name: Fail on its result
          counter:
          register: counted
          failed_when: counted.count > 0
      rescue:
        - name: Read the failure
          assert: {that: ansible_failed_result.count == counted.count}
    - name: Check the results
      assert:
        that:
          - retried.attempts == 3 and retried.note is none
          - shaded.shade == "dark 'blue' $HOME" and plain.shade is none
          - late is failed and ended.note == 'background' and polled.note == 'polled'
          - hidden.note == 'hush'
          - last_count == hidden.count and ansible_facts.last_count == last_count
