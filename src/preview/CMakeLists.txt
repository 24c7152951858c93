folder(preview USES engine)
