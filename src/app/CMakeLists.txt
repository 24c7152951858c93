folder(app USES engine verify)
