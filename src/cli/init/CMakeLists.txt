folder(init USES config)
