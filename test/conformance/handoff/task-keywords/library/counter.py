import os
import time

from ansible.module_utils.basic import AnsibleModule

module = AnsibleModule(argument_spec=dict(path=dict(required=True), sleep=dict(type='float', default=0), note=dict()), supports_check_mode=True)
time.sleep(module.params["sleep"])
with open(module.params["path"], "a") as file:
    file.write("x")
count = os.path.getsize(module.params["path"])
module.exit_json(changed=True, count=count, note=module.params["note"], shade=os.environ.get("SHADE"), ansible_facts={"last_count": count})
