folder(sandbox USES supervisor)
