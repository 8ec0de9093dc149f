from ansible.plugins.lookup import LookupBase


class LookupModule(LookupBase):
    def run(self, terms, variables=None, **keywords):
        return [variables["hostvars"][host]["zone"] for host in variables["groups"][terms[0]]]
