- hosts: localhost
  gather_facts: false
  tasks:
    - {name: A missing file is not made, file: {path: f}, register: missing, ignore_errors: true}
    - {name: Touch, file: {path: "{{ item }}", state: touch, mode: "0644"}, loop: [f, g]}
    - {name: Touch gently, file: {path: f, state: touch, modification_time: preserve, access_time: preserve}}
    - {name: Set a time, file: {path: f, modification_time: "202001020304.05"}, loop: [1, 2]}
    - name: Symbolic modes
      file: {path: f, mode: "{{ item }}"}
      loop: ["u+x,g=u,o-r", "a=rX,u+ws", "a-xs,o=", "go+X", 0600]
      register: modes
    - {name: A file is no folder, file: {path: f, state: directory}, ignore_errors: true}
    - {name: Parents get the mode too, file: {path: a/b/c, state: directory, mode: "0700"}}
    - {name: Recurse, file: {path: a/b, recurse: true, mode: g+rX}, loop: [1, 2]}
    - {name: Link and relink, file: {path: l, src: "{{ item }}", state: link}, loop: [f, f, g]}
    - {name: A link needs its target, file: {path: m, src: absent, state: link}, ignore_errors: true}
    - {name: A link replaces no file, file: {path: g, src: f, state: link}, ignore_errors: true}
    - {name: The mode goes to the target, file: {path: l, mode: "0640"}}
    - {name: Hard link, file: {path: h, src: f, state: hard}, loop: [1, 2]}
    - {name: Another hard link, file: {path: h, src: g, state: hard}, ignore_errors: true}
    - {name: Only pretend to remove, file: {path: a, state: absent}, check_mode: true}
    - {name: An empty path is nowhere, file: {path: "", state: absent}}
    - {name: Remove the link alone, file: {path: l, state: absent}}
    - {name: Look, stat: {path: "{{ item }}"}, loop: [a, a/b/c, g, f], register: looked}
    - name: Check
      assert:
        that:
          - missing.state == 'absent' and missing.msg == 'file (f) is absent, cannot continue'
          - modes.results | map(attribute='mode') | list == ['0770', '04755', '0640', '0640', '0600']
          - looked.results | map(attribute='stat.mode') | list == ['0700', '0750', '0640', '0600']
          - looked.results[3].stat.nlink == 2
          - "'%Y-%m-%d %H:%M' | strftime(looked.results[3].stat.mtime) == '2020-01-02 03:04'"
