from ..module_utils.tax import RATE


class FilterModule:
    def filters(self):
        return {"double": lambda number: number * RATE}
