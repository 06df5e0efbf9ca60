# Made by "aif deploy". Its option --secrets writes the files in ./.aif/secrets/spg-online, which this needs.
name: spg-online
services:
  broker:
    image: docker.io/library/nats:2.11-alpine
    entrypoint: [nats-server]
    command: [--config, /run/secrets/nats.conf]
    secrets: [nats.conf]
    restart: unless-stopped
    init: true
    user: 1000:1000
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    volumes: [store:/var/tmp]
  controller:
    image: aif-runtime:0.1.0
    entrypoint: [aif]
    command: [run, spg-online, --name=spg-online, --remote=*]
    environment:
      AIF_BUS_URL: nats://broker:4222
      AIF_BUS_CREDS: /run/secrets/controller.creds
    secrets: [controller.creds]
    restart: on-failure
    init: true
    user: 1000:1000
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    tmpfs: [/tmp]
    volumes: [/state]
    build: ./
  clients:
    image: aif-runtime:0.1.0
    pull_policy: never
    entrypoint: [aif]
    command: [worker, spg-online, Clients]
    environment:
      AIF_BUS_URL: nats://broker:4222
      AIF_BUS_CREDS: /run/secrets/clients.creds
    secrets: [clients.creds]
    restart: unless-stopped
    init: true
    user: 1000:1000
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    tmpfs: [/tmp]
    volumes: [/state]
  gateway:
    image: aif-runtime:0.1.0
    pull_policy: never
    entrypoint: [aif]
    command: [worker, spg-online, Gateway]
    environment:
      AIF_BUS_URL: nats://broker:4222
      AIF_BUS_CREDS: /run/secrets/gateway.creds
    secrets: [gateway.creds]
    restart: unless-stopped
    init: true
    user: 1000:1000
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    tmpfs: [/tmp]
    volumes: [/state]
  gse:
    image: aif-runtime:0.1.0
    pull_policy: never
    entrypoint: [aif]
    command: [worker, spg-online, GSE]
    environment:
      AIF_BUS_URL: nats://broker:4222
      AIF_BUS_CREDS: /run/secrets/gse.creds
    secrets: [gse.creds]
    restart: unless-stopped
    init: true
    user: 1000:1000
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    tmpfs: [/tmp]
    volumes: [/state]
  be:
    image: aif-runtime:0.1.0
    pull_policy: never
    entrypoint: [aif]
    command: [worker, spg-online, BE]
    environment:
      AIF_BUS_URL: nats://broker:4222
      AIF_BUS_CREDS: /run/secrets/be.creds
    secrets: [be.creds]
    restart: unless-stopped
    init: true
    user: 1000:1000
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    tmpfs: [/tmp]
    volumes: [/state]
  pe:
    image: aif-runtime:0.1.0
    pull_policy: never
    entrypoint: [aif]
    command: [worker, spg-online, PE]
    environment:
      AIF_BUS_URL: nats://broker:4222
      AIF_BUS_CREDS: /run/secrets/pe.creds
    secrets: [pe.creds]
    restart: unless-stopped
    init: true
    user: 1000:1000
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    tmpfs: [/tmp]
    volumes: [/state]
  re:
    image: aif-runtime:0.1.0
    pull_policy: never
    entrypoint: [aif]
    command: [worker, spg-online, RE]
    environment:
      AIF_BUS_URL: nats://broker:4222
      AIF_BUS_CREDS: /run/secrets/re.creds
    secrets: [re.creds]
    restart: unless-stopped
    init: true
    user: 1000:1000
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    tmpfs: [/tmp]
    volumes: [/state]
  twin-gse-ai:
    image: aif-runtime:0.1.0
    pull_policy: never
    entrypoint: [aif]
    command: [worker, spg-online, Twin/GSE-AI]
    environment:
      AIF_BUS_URL: nats://broker:4222
      AIF_BUS_CREDS: /run/secrets/twin-gse-ai.creds
    secrets: [twin-gse-ai.creds]
    restart: unless-stopped
    init: true
    user: 1000:1000
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    tmpfs: [/tmp]
    volumes: [/state]
  twin-be-ai:
    image: aif-runtime:0.1.0
    pull_policy: never
    entrypoint: [aif]
    command: [worker, spg-online, Twin/BE-AI]
    environment:
      AIF_BUS_URL: nats://broker:4222
      AIF_BUS_CREDS: /run/secrets/twin-be-ai.creds
    secrets: [twin-be-ai.creds]
    restart: unless-stopped
    init: true
    user: 1000:1000
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    cpu_shares: 256
    tmpfs: [/tmp]
    volumes: [/state]
  twin-pe-ai:
    image: aif-runtime:0.1.0
    pull_policy: never
    entrypoint: [aif]
    command: [worker, spg-online, Twin/PE-AI]
    environment:
      AIF_BUS_URL: nats://broker:4222
      AIF_BUS_CREDS: /run/secrets/twin-pe-ai.creds
    secrets: [twin-pe-ai.creds]
    restart: unless-stopped
    init: true
    user: 1000:1000
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    cpu_shares: 256
    tmpfs: [/tmp]
    volumes: [/state]
  twin-re-ai:
    image: aif-runtime:0.1.0
    pull_policy: never
    entrypoint: [aif]
    command: [worker, spg-online, Twin/RE-AI]
    environment:
      AIF_BUS_URL: nats://broker:4222
      AIF_BUS_CREDS: /run/secrets/twin-re-ai.creds
    secrets: [twin-re-ai.creds]
    restart: unless-stopped
    init: true
    user: 1000:1000
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    cpu_shares: 256
    tmpfs: [/tmp]
    volumes: [/state]
  twin-gsep:
    image: aif-runtime:0.1.0
    pull_policy: never
    entrypoint: [aif]
    command: [worker, spg-online, Twin/GSEp]
    environment:
      AIF_BUS_URL: nats://broker:4222
      AIF_BUS_CREDS: /run/secrets/twin-gsep.creds
    secrets: [twin-gsep.creds]
    restart: unless-stopped
    init: true
    user: 1000:1000
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    tmpfs: [/tmp]
    volumes: [/state]
  auditor:
    image: aif-runtime:0.1.0
    pull_policy: never
    entrypoint: [aif]
    command: [worker, spg-online, Auditor]
    environment:
      AIF_BUS_URL: nats://broker:4222
      AIF_BUS_CREDS: /run/secrets/auditor.creds
    secrets: [auditor.creds]
    restart: unless-stopped
    init: true
    user: 1000:1000
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    cpu_shares: 256
    tmpfs: [/tmp]
    volumes: [/state]
  scorer:
    image: aif-runtime:0.1.0
    pull_policy: never
    entrypoint: [aif]
    command: [worker, spg-online, Scorer]
    environment:
      AIF_BUS_URL: nats://broker:4222
      AIF_BUS_CREDS: /run/secrets/scorer.creds
    secrets: [scorer.creds]
    restart: unless-stopped
    init: true
    user: 1000:1000
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    cpu_shares: 256
    tmpfs: [/tmp]
    volumes: [/state]
volumes:
  store: {}
secrets:
  nats.conf:
    file: ./.aif/secrets/spg-online/nats.conf
  controller.creds:
    file: ./.aif/secrets/spg-online/controller.creds
  clients.creds:
    file: ./.aif/secrets/spg-online/clients.creds
  gateway.creds:
    file: ./.aif/secrets/spg-online/gateway.creds
  gse.creds:
    file: ./.aif/secrets/spg-online/gse.creds
  be.creds:
    file: ./.aif/secrets/spg-online/be.creds
  pe.creds:
    file: ./.aif/secrets/spg-online/pe.creds
  re.creds:
    file: ./.aif/secrets/spg-online/re.creds
  twin-gse-ai.creds:
    file: ./.aif/secrets/spg-online/twin-gse-ai.creds
  twin-be-ai.creds:
    file: ./.aif/secrets/spg-online/twin-be-ai.creds
  twin-pe-ai.creds:
    file: ./.aif/secrets/spg-online/twin-pe-ai.creds
  twin-re-ai.creds:
    file: ./.aif/secrets/spg-online/twin-re-ai.creds
  twin-gsep.creds:
    file: ./.aif/secrets/spg-online/twin-gsep.creds
  auditor.creds:
    file: ./.aif/secrets/spg-online/auditor.creds
  scorer.creds:
    file: ./.aif/secrets/spg-online/scorer.creds
