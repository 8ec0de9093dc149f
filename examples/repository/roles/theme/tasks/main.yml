- name: Fetch the theme
  ansible.builtin.git:
    repo: https://git.example.com/blog/theme.git
    dest: theme
