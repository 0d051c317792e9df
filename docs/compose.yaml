# The dashboard behind Caddy, which gets a certificate for SHIFTWATCH_HOST. docs/deployment.md explains the settings.
name: shiftwatch
services:
  shiftwatch:
    build: ..
    restart: unless-stopped
    environment:
      SHIFTWATCH_URL: https://${SHIFTWATCH_HOST:?Name the host}
    env_file:
      - path: shiftwatch.env
        required: false
    volumes:
      - workspace:/workspace
      - ${SHIFTWATCH_IMAGES:?Name the folder of images}:/images:ro
  proxy:
    image: caddy:2
    restart: unless-stopped
    command: caddy reverse-proxy --from ${SHIFTWATCH_HOST} --to shiftwatch:8501
    ports: ["80:80", "443:443"]
    volumes:
      - certificates:/data
volumes:
  workspace:
  certificates:
