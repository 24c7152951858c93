folder(launch USES supervisor job)
