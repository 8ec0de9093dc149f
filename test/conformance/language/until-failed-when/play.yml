- hosts: localhost
  gather_facts: false
  tasks:
    - {name: Runs out and goes on, command: "false", register: spent, until: spent.rc == 0, retries: 1, delay: 0, failed_when: false}
    - {name: The same in a loop, debug: {}, until: false, retries: 1, delay: 0, failed_when: false, loop: [1]}
    - {name: A timeout is final, command: sleep 5, timeout: 1, retries: 5, failed_when: false, register: late, ignore_errors: true}
    - {name: No async for debug, debug: {}, async: 5, ignore_errors: true}
    - {name: Check, assert: {that: [spent is failed, late is timedout]}}
