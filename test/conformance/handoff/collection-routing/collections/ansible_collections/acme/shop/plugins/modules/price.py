from ansible.module_utils.basic import AnsibleModule

from ..module_utils.tax import RATE

module = AnsibleModule(argument_spec=dict(net=dict(type="int", required=True), currency=dict(default="EUR")))
module.exit_json(text="%d %s" % (module.params["net"] * RATE, module.params["currency"]))
