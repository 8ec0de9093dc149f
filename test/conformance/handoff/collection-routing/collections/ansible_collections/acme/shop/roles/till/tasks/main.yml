- name: Use the collection's module by its short name
  price: {net: 4}
  register: in_role
