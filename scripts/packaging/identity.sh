# shellcheck shell=bash disable=SC2034 # for the scripts that source it
# Who made the packages, and a revision that grows with each commit.

DEBFULLNAME=${DEBFULLNAME:-$(git -C "$TOP" config user.name || git -C "$TOP" log -1 --format=%an)}
DEBEMAIL=${DEBEMAIL:-$(git -C "$TOP" config user.email || git -C "$TOP" log -1 --format=%ae)}
export DEBFULLNAME DEBEMAIL
REVISION=$(TZ=UTC git -C "$TOP" log -1 --format=%cd --date=format-local:%Y%m%d.%H%M%S)
