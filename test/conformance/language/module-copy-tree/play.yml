- hosts: localhost
  gather_facts: false
  tasks:
    - {name: Preview, copy: {src: site, dest: ./previewed}, check_mode: true}
    - {name: The folder itself, copy: {src: site, dest: ./whole}, loop: [1, 2]}
    - {name: Its contents, copy: {src: site/, dest: ./inner, mode: "0600", directory_mode: "0700"}}
    - {name: By plain path, copy: {src: inner/, dest: ./remote, remote_src: true}, loop: [1, 2]}
    - {name: Back up, copy: {content: new, dest: ./inner/index.html, backup: true}, register: replaced}
    - {name: Refused by its validator, copy: {content: bad, dest: ./inner/index.html, validate: grep -q new %s}, register: refused, ignore_errors: true}
    - {name: A link, file: {path: link, src: inner/css/main.css, state: link}}
    - {name: Through the link, copy: {content: through, dest: ./link, follow: true}}
    - {name: Over the link, copy: {content: over, dest: ./link}}
    - {name: No such folder, copy: {content: x, dest: ./absent/x}, ignore_errors: true}
    - {name: No such source, copy: {src: absent, dest: ./x}, ignore_errors: true}
    - {name: Encode, template: {src: text.j2, dest: ./text, newline_sequence: '\r\n', output_encoding: latin-1}, loop: [1, 2]}
    - {name: Read, slurp: {src: text}, register: text}
    - {name: Look, stat: {path: "{{ item }}"}, loop: [inner/css, inner/index.html, remote/css/main.css], register: looked}
    - name: Check
      assert:
        that:
          - "'previewed' is not exists and lookup('file', 'whole/site/css/main.css') == 'style'"
          - looked.results | map(attribute='stat.mode') | list == ['0700', '0600', '0600']
          - lookup('file', replaced.backup_file) == 'index'
          - refused.exit_status == 1 and lookup('file', 'inner/index.html') == 'new'
          - lookup('file', 'inner/css/main.css') == 'through' and lookup('file', 'link') == 'over'
          - text.content == '6SAyDQplbmQNCg=='
