folder(app USES engine)
