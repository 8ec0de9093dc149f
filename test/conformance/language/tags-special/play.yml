- hosts: localhost
  roles: [{role: r, tags: a}]
  tasks:
    - {name: Untagged, debug: {}}
    - {name: Tagged, debug: {}, tags: b}
    - {name: Never, debug: {}, tags: [never, c]}
    - {name: Include, include_role: {name: r}, tags: b}
    - {meta: noop}
