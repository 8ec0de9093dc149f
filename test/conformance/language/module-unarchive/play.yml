- hosts: localhost
  gather_facts: false
  tasks:
    - name: An archive
      shell: |
        mkdir -p pkg/bin all stripped some other
        echo a > pkg/a.txt && echo run > pkg/bin/run && chmod 755 pkg/bin/run
        ln -s a.txt pkg/link && ln pkg/a.txt pkg/same.txt
        tar -czf pkg.tgz pkg
    - {name: Unpack twice, unarchive: {src: pkg.tgz, dest: all, list_files: true}, loop: [1, 2], register: all}
    - {name: Damage a file, copy: {content: damaged, dest: all/pkg/bin/run}}
    - {name: Repair it, unarchive: {src: pkg.tgz, dest: all}}
    - {name: Strip, unarchive: {src: pkg.tgz, dest: stripped, remote_src: true, extra_opts: [--strip-components=1], mode: "0700"}}
    - {name: Include, unarchive: {src: pkg.tgz, dest: some, include: [pkg/bin]}}
    - {name: Exclude, unarchive: {src: pkg.tgz, dest: other, exclude: [bin]}}
    - {name: A zip file, unarchive: {src: note.zip, dest: other}, loop: [1, 2]}
    - {name: Creates, unarchive: {src: pkg.tgz, dest: all, creates: all/pkg}}
    - {name: No such member, unarchive: {src: pkg.tgz, dest: some, include: [absent]}, ignore_errors: true}
    - {name: No such folder, unarchive: {src: pkg.tgz, dest: absent}, ignore_errors: true}
    - {name: No archive, unarchive: {src: play.yml, dest: all}, ignore_errors: true}
    - {name: Look, stat: {path: "{{ item }}"}, loop: [all/pkg/bin/run, stripped/a.txt, all/pkg/link], register: looked}
    - name: Check
      assert:
        that:
          - all.results[0].files | sort == ['pkg/', 'pkg/a.txt', 'pkg/bin/', 'pkg/bin/run', 'pkg/link', 'pkg/same.txt']
          - lookup('file', 'all/pkg/bin/run') == 'run' and lookup('file', 'all/pkg/same.txt') == 'a'
          - looked.results[0].stat.mode == '0755' and looked.results[1].stat.mode == '0700'
          - lookup('file', 'other/note.txt') == 'zipped'
          - looked.results[2].stat.lnk_target == 'a.txt'
          - "'some/pkg/bin/run' is file and 'some/pkg/a.txt' is not exists"
          - "'other/pkg/a.txt' is file and 'other/pkg/bin' is not exists"
