requires_ansible: ">=2.16"
action_groups:
  till: [price]
plugin_routing:
  modules:
    cost: {redirect: acme.shop.price}
    look: {redirect: ansible.builtin.stat}
  filter:
    twice: {redirect: acme.shop.double}
