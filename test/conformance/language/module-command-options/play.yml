- hosts: localhost
  gather_facts: false
  tasks:
    - {name: Streams by their paths, shell: {cmd: "cat /dev/stdin > /dev/stderr; echo a > /dev/stdout; echo b", stdin: in}, register: streams}
    - {name: No newline, command: {cmd: wc -c, stdin: in, stdin_add_newline: false}, register: counted}
    - {name: Nothing is expanded, command: {cmd: echo ~ $HOME, expand_argument_vars: false}, register: literal}
    - {name: Killed, shell: kill -9 $$, register: killed, ignore_errors: true}
    - {name: No such folder, command: {cmd: pwd, chdir: absent}, ignore_errors: true}
    - {name: A wildcard, command: {cmd: "false", creates: "*.yml"}, register: excused}
    - {name: Not executable, command: ./play.yml, register: denied, ignore_errors: true}
    - {name: Words stay words, shell: {argv: [echo, "a  b", ";"]}, register: words}
    - {name: Ping, ping: {data: hello}, register: answer}
    - {name: Nobody to ask, pause: {prompt: Go on?}, register: asked}
    - name: Check
      assert:
        that:
          - streams.stderr == 'in' and streams.stdout_lines == ['a', 'b']
          - counted.stdout | int == 2 and literal.stdout == '~ $HOME'
          - killed.rc == -9 and denied.rc == 13
          - excused.stdout == 'skipped, since *.yml exists'
          - words.stdout == 'a  b ;' and answer.ping == 'hello' and asked.user_input == ''
