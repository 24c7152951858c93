folder(engine USES provider store)
