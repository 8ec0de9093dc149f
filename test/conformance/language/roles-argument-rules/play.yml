- hosts: localhost
  gather_facts: false
  tasks:
    - name: Each of these is refused
      validate_argument_spec: {argument_spec: {value: "{{ item.option }}"}, provided_arguments: {value: "{{ item.value }}"}}
      ignore_errors: true
      loop:
        - {value: null, option: {choices: [a]}}
        - {value: null, option: {type: int, required: true}}
        - {value: null, option: {type: list, default: []}}
        - {value: {a: 1, b: 1}, option: {type: dict, options: {a: {}, b: {}}, mutually_exclusive: [[a, b]]}}
        - {value: {a: 1}, option: {type: dict, options: {a: {}, b: {}}, required_together: [[a, b]]}}
        - {value: {}, option: {type: dict, options: {a: {}, b: {}}, required_one_of: [[a, b]]}}
        - {value: {a: x}, option: {type: dict, options: {a: {}, b: {}}, required_if: [[a, x, [b]]]}}
    - name: Each of these passes
      validate_argument_spec: {argument_spec: {value: "{{ item.option }}"}, provided_arguments: {value: "{{ item.value }}"}}
      loop:
        - {value: null, option: {type: dict}}
        - {value: 1, option: {choices: ["1"]}}
        - {value: {a: 1}, option: {type: dict, options: {a: {}, b: {default: x}}, required_together: [[a, b]]}}
        - {value: {a: z}, option: {type: dict, options: {a: {}, b: {}}, required_if: [[a, x, [b]]]}}
- name: A parameter must be in the specification
  hosts: localhost
  gather_facts: false
  roles:
    - {role: sized, size: 1, vars: {other: 1}}
    - {role: sized, size: 1, other: 1}
