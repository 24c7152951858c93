folder(preview USES runs)
