# `failed_when` judges a module's result. Some failures come before there is one.
- hosts: localhost
  gather_facts: false
  ignore_errors: true
  tasks:
    - {name: Missing source, copy: {src: nope, dest: x}, failed_when: false}
    - {name: Missing remote source, copy: {src: nope, dest: x, remote_src: true}, failed_when: false}
    - {name: Undefined in a template, template: {src: files/broken.j2, dest: x}, failed_when: false}
    - {name: Missing archive, unarchive: {src: nope, dest: .}, failed_when: false}
    - {name: Missing destination, unarchive: {src: play.yml, dest: nope}, failed_when: false}
    - {name: Undefined in an assertion, assert: {that: nope == 1}, failed_when: false}
    - {name: False assertion, assert: {that: false}, failed_when: false}
    - {name: Option of debug, debug: {nope: 1}, failed_when: false}
    - {name: Option of file, file: {path: x, nope: 1}, failed_when: false}
    - {name: Broken file, include_vars: bad.yml, failed_when: false}
    - {name: Missing folder, include_vars: {dir: nope}, failed_when: false}
    - {name: Broken file in a folder, include_vars: {dir: vars}, failed_when: false}
    - {name: Options of a folder, include_vars: {file: bad.yml, depth: 1}, failed_when: false}
