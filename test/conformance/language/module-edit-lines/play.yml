- hosts: localhost
  gather_facts: false
  tasks:
    - {name: Files, copy: {content: "[x]\nk=1\n# m\nk=2\nlast", dest: "./{{ item }}", mode: "0640"}, loop: [lines, text, blocks]}
    - {name: The first match, lineinfile: {path: lines, line: k=3, regexp: ^k=, firstmatch: true}}
    - {name: Before the last match, lineinfile: {path: lines, line: above, insertbefore: ^k}, loop: [1, 2]}
    - {name: At the end if nothing matches, lineinfile: {path: lines, line: end, insertafter: ^absent}}
    - {name: Plain text, lineinfile: {path: lines, line: "[y]", search_string: "[x"}}
    - {name: No match and no change, lineinfile: {path: lines, line: 'v=\1', regexp: ^absent(.), backrefs: true}}
    - {name: Remove by content, lineinfile: {path: lines, line: "# m", state: absent}}
    - {name: Preview, lineinfile: {path: lines, line: previewed}, check_mode: true}
    - {name: Refused by its validator, lineinfile: {path: lines, line: bad, validate: "false %s"}, ignore_errors: true}
    - {name: A missing file, lineinfile: {path: absent, line: x}, register: missing, ignore_errors: true}
    - {name: After, replace: {path: text, regexp: '^k=(\d)$', replace: 'j=\1', after: "# m"}}
    - {name: Between, replace: {path: text, regexp: '\w', replace: _, after: '\]', before: "#"}, register: between}
    - {name: No such section, replace: {path: text, regexp: x, after: absent}}
    - {name: A block, blockinfile: {path: blocks, block: "{{ item }}", prepend_newline: true}, loop: [one, one, two]}
    - {name: A second block, blockinfile: {path: blocks, block: z, marker: "// {mark}", insertafter: ^k=1, append_newline: true}}
    - {name: Remove the first, blockinfile: {path: blocks, state: absent}, loop: [1, 2]}
    - {name: Look, stat: {path: lines}, register: looked}
    - name: Check
      assert:
        that:
          - lookup('file', 'lines').splitlines() == ['[y]', 'k=3', 'above', 'k=2', 'last', 'end']
          - lookup('file', 'text').splitlines() == ['[x]', '_=_', '# m', 'j=2', 'last']
          - lookup('file', 'blocks').splitlines() == ['[x]', 'k=1', '// BEGIN', 'z', '// END', '', '# m', 'k=2', 'last']
          - between.msg == '2 replacements made' and missing.rc == 257 and looked.stat.mode == '0640'
