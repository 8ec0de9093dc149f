{shadowed: nested}
