folder(engine USES verify provider store)
