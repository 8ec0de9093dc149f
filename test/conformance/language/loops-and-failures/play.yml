- hosts: localhost
  gather_facts: false
  vars: {seen: []}
  tasks:
    - {name: Previous item, debug: {msg: "{{ item }}"}, loop: [1, 2, 3], register: r, when: r.msg | default(0) != 2}
    - {name: Undefined in one item, debug: {msg: "{{ item.a }}"}, loop: [{a: 1}, {}, {a: 3}], ignore_errors: true, register: partly}
    - {name: Bad condition for one item, debug: {}, loop: [{a: 1}, {}], when: item.a == 1, ignore_errors: true}
    - {name: Undefined loop, debug: {}, loop: "{{ absent }}", ignore_errors: true}
    - {name: Undefined loop and item, debug: {}, loop: "{{ absent }}", when: item == 1, ignore_errors: true}
    - {name: Null items, debug: {}, with_items: "{{ none }}"}
    - {name: Facts of a failed loop, set_fact: {lost: "{{ item }}"}, loop: [1, 2], failed_when: item == 2, ignore_errors: true}
    - {name: Until in a loop, debug: {}, loop: [1, 2], register: u, until: u.attempts == item, retries: 2, delay: 0}
    - {name: No retries, debug: {}, register: z, until: false, retries: 0, ignore_errors: true}
    - {name: Timeout, command: sleep 5, timeout: 1, ignore_errors: true, register: t}
    - {name: Continued line, register: c, command: "echo a \\\n  b"}
    - {name: First found, debug: {msg: "{{ item | basename }}"}, with_first_found: ["{{ absent }}.yml", play.yml]}
    - {name: Conditions from a list, assert: {that: "{{ checks }}"}, vars: {checks: [1 == 1, seen == seen]}}
    - {name: Null message, debug: {msg: null}, register: nm}
    - {name: Changed and failed, command: "false", ignore_errors: true}
    - name: Check
      assert: {that: [partly.results | length == 3, lost is undefined, t is timedout, "c.stdout == 'a b'", nm.msg is none]}
    - block: [{name: Changed and rescued, command: "false"}]
      rescue: [{debug: {}}]
    - {name: Changed and fatal, command: "false"}
