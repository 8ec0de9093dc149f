from ansible.plugins.lookup import LookupBase


class LookupModule(LookupBase):
    def run(self, terms, variables=None, **keywords):
        return [self._templar.template(variables[name]) for name in terms]
