folder(base)
