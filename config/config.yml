# An operator's configuration. Every key is optional; `ranproof config show` lists them all.

# Plain HTTP. Put a reverse proxy in front of it for TLS.
listen: 127.0.0.1:8080
public_url: https://ranproof.example
data_dir: /var/lib/ranproof
# For several services on one PostgreSQL, in place of SQLite; see docs/guides/replicas.md.
# database_url: postgresql://ranproof@db.example/ranproof?sslmode=verify-full&passfile=/etc/ranproof/pgpass

# Without this section, the service runs local sandboxes alone.
github:
  app_id: 12345
  private_key_file: /etc/ranproof/app.pem
  webhook_secret_file: /etc/ranproof/webhook-secret

# The most that any step may ask to reach. "*" is any public host.
egress: ["*"]

limits:
  step_timeout: 30m
  actions_jobs: 10
