- include_role: {name: inner}
  vars: {size: include}
- include_tasks: sub/both.yml
