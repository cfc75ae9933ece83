# Publishes every package when a version's tag is pushed. See docs/releasing.md.
name: Publish

on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  publish:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    environment: npm
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          registry-url: https://registry.npmjs.org
      - run: npm ci --ignore-scripts

      # npm accepts provenance only from the repository that a package names.
      - name: Check the versions, and name the repository
        run: |
          for folder in packages/*; do
            test "v$(jq -r .version "$folder/package.json")" = "$GITHUB_REF_NAME"
            npm pkg set -w "$folder" repository.type=git "repository.directory=$folder" \
              "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
          done

      # Each goes after its dependencies, and a second run takes up where a failed one stopped.
      - name: Publish
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          tag=latest
          [[ $GITHUB_REF_NAME != *-* ]] || tag=next
          for name in hcl artifacts graph cni compat providers-core providers-gcp providers-k3s cli; do
            spec=$(jq -r '.name + "@" + .version' "packages/$name/package.json")
            [ -n "$(npm view "$spec" version 2>/dev/null)" ] || npm publish -w "packages/$name" --provenance --tag "$tag"
          done
