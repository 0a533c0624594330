version: v2
plugins:
  - {local: .tools/protoc-gen-go/bin/protoc-gen-go, out: proto, opt: paths=source_relative}
  - {local: .tools/protoc-gen-go/bin/protoc-gen-go-grpc, out: proto, opt: paths=source_relative}
