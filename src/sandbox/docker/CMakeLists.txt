folder(docker USES supervisor job http)
