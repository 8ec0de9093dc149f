- hosts: localhost
  gather_facts: false
  tasks:
    - name: A tree
      shell: |
        mkdir -p d/sub/deep && cd d
        echo a > old.yml && touch -t 202001010000 old.yml
        printf 'x\nkey: 1\n' > sub/key.yml && chmod 600 sub/key.yml
        head -c 3000 /dev/zero > sub/deep/big.bin
        ln -s sub/deep link
    - name: Find
      find: "{{ {'paths': 'd', 'recurse': true} | combine(item.by) }}"
      register: found
      failed_when: found.files | map(attribute='path') | sort != item.want
      loop:
        - {by: {age: 52w}, want: [d/old.yml]}
        - {by: {age: -1d, size: "-1k"}, want: [d/sub/key.yml]}
        - {by: {size: 2k, follow: true}, want: [d/link/big.bin, d/sub/deep/big.bin]}
        - {by: {contains: "key:"}, want: [d/sub/key.yml]}
        - {by: {contains: "y: 1"}, want: []}
        - {by: {contains: "y: 1", read_whole_file: true}, want: [d/sub/key.yml]}
        - {by: {patterns: ['k.y\.', big], use_regex: true, depth: 2}, want: [d/sub/key.yml]}
        - {by: {patterns: "[!a-j]*", excludes: "o??.yml"}, want: [d/sub/key.yml]}
        - {by: {mode: "u=rw"}, want: [d/sub/key.yml]}
        - {by: {file_type: link}, want: [d/link]}
        - {by: {file_type: directory, limit: 1}, want: [d/sub]}
        - {by: {paths: absent}, want: []}
    - {name: A bad age, find: {paths: d, age: 1y}, ignore_errors: true}
