- hosts: localhost
  gather_facts: false
  vars:
    written: '{"cpu": "1"}'
    of_written: "{{ written }}"
    of_made: "{{ made.text }}"
    of_printed: "{{ printed.stdout }}"
  tasks:
    - set_fact: {made: {text: "{{ {'cpu': '1'} | to_json }}"}}
    - {command: "echo '{{ written }}'", register: printed}
    - assert: {that: [of_written is mapping, of_made is string, of_printed is mapping]}
    - assert: {that: "lookup('template', 'quoted.j2').splitlines() == ['a']"}
