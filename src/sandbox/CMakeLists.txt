folder(sandbox USES supervisor job)
