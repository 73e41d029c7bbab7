// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "loopback_server.h"

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <system_error>

#include "symbols/read_file.h"

namespace perfregs::test {

LoopbackServer::LoopbackServer(std::filesystem::path root)
    : root_(std::move(root)), listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof(address);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener_, generic, size) != 0 || listen(listener_, 4) != 0 ||
      getsockname(listener_, generic, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "listening on 127.0.0.1");
  }
  url_ = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
  thread_ = std::thread([this] {
    for (int connection = 0; (connection = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;
         close(connection)) {
      answer(connection);
    }
  });
}

LoopbackServer::~LoopbackServer() {
  shutdown(listener_, SHUT_RDWR);
  thread_.join();
  close(listener_);
}

void LoopbackServer::answer(int connection) const {
  std::string request;  // GET /PATH HTTP/1.1 ...
  for (char c = 0; !request.ends_with("\r\n\r\n"); request += c) {
    if (read(connection, &c, 1) != 1) return;
  }
  const size_t start = request.find('/') + 1;
  const std::string path = request.substr(start, request.find(' ', start) - start);
  const std::string body = path.starts_with("buildid/") && path.find("..") == std::string::npos
                               ? detail::read_file(root_ / path)
                               : "";
  const std::string reply =
      fmt::format("HTTP/1.1 {}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{}",
                  body.empty() ? "404 Not Found" : "200 OK", body.size(), body);
  send(connection, reply.data(), reply.size(), MSG_NOSIGNAL);
}

}  // namespace perfregs::test
