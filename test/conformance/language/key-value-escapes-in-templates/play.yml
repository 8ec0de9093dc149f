- hosts: localhost
  gather_facts: false
  tasks:
    - set_fact: swapped="{{ 'ab' | regex_replace('(a)(b)', '\\2\\1') }}" size={{ 'a\tb' | length }} face='\U0001F600'
    - assert: {that: "[swapped, size, face | length] == ['ba', 3, 1]"}
