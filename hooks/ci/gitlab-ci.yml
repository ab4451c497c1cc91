# The gitkb gate for GitLab CI.
#
# 1. Copy this job into .gitlab-ci.yml, or `include` it from a project that few can change: a merge
#    request runs its own copy of the pipeline.
# 2. Set the CI/CD variable GITKB_SOURCE to where pip finds gitkb: a git URL pinned to a commit
#    (git+https://...@COMMIT) or the URL of a wheel. Leave it unprotected, or merge requests from
#    ordinary branches do not get it.
# 3. Turn on "Pipelines must succeed".
gitkb-gate:
  stage: test
  image: python:3.12 # the slim image has no git
  needs: []
  timeout: 15 minutes
  inherit:
    default: false # a default before_script or cache would run the change's own code first
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0" # the gate finds the merge base and reads every new commit
  script:
    - |
      if [ -z "${GITKB_SOURCE:-}" ]; then
        echo "Set the CI/CD variable GITKB_SOURCE to a git URL or a wheel of gitkb" >&2
        exit 3
      fi
    # From an empty folder, so that the change being judged cannot supply its own judge.
    - (cd "$(mktemp -d)" && pip install "$GITKB_SOURCE")
    # Nor its own reports.
    - rm -rf gitkb-reports && mkdir gitkb-reports
    # Policy comes from the target branch as it is now, however old the source branch is.
    - git fetch origin "refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - BASE=$(git rev-parse FETCH_HEAD)
    # The gate fetches refs/kb/main from origin, with the job's token.
    # Exit 1 is a blocking finding, and exit 3 something that could not be checked.
    - >-
      git kb gate
      --base "$BASE"
      --head "${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}"
      --output gitlab=gitkb-reports/code-quality.json
      --output junit=gitkb-reports/junit.xml
  artifacts:
    when: always
    reports:
      codequality: gitkb-reports/code-quality.json
      junit: gitkb-reports/junit.xml
