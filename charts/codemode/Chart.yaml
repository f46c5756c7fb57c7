apiVersion: v2
name: codemode
description: An operator that gives LLM agents any OpenAPI-described API as two MCP tools
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
