#include "user_tokens.h"

#include <unistd.h>

#include <map>

#include "trailkeep/base/host.h"
#include "trailkeep/base/text.h"

namespace trailkeep::capture {
namespace {

using params::Expr;

std::map<std::string, std::string> fixed_environment(const params::ExtractSpec& group, PGconn* source) {
  return {{"GGENVIRONMENT GROUPNAME", to_upper(group.name)},
          {"GGENVIRONMENT GROUPTYPE", "EXTRACT"},
          {"GGENVIRONMENT HOSTNAME", this_host()},
          {"GGENVIRONMENT OSUSERNAME", this_user()},
          {"GGENVIRONMENT PROCESSID", std::to_string(getpid())},
          {"DBENVIRONMENT DBNAME", PQdb(source)},
          {"DBENVIRONMENT DBUSER", PQuser(source)},
          {"DBENVIRONMENT DBVERSION", PQparameterStatus(source, "server_version")},
          {"DBENVIRONMENT SERVERNAME", PQhost(source)}};
}

std::string_view operation_of(trail::NewChange::Layout layout) {
  using Layout = trail::NewChange::Layout;
  return layout == Layout::Insert     ? "INSERT"
         : layout == Layout::Delete   ? "DELETE"
         : layout == Layout::Truncate ? "TRUNCATE"
                                      : "SQL COMPUPDATE";
}

}  // namespace

UserTokens::UserTokens(const params::TableSelection& selection, const params::ExtractSpec& group,
                       const Connection& source) {
  static const std::map<std::string, Meaning> kOfChange = {
      {"TRANSACTION CSN", Meaning::Csn},
      {"TRANSACTION XID", Meaning::TransactionId},
      {"TRANSACTION TRANSACTIONID", Meaning::TransactionId},
      {"TRANSACTION TIMESTAMP", Meaning::CommitTime},
      {"GGHEADER COMMITTIMESTAMP", Meaning::CommitTime},
      {"GGHEADER TABLENAME", Meaning::Table},
      {"GGHEADER OPTYPE", Meaning::Operation}};
  for (const auto& [name, expr] : selection.tokens) {
    Token& token = tokens_.emplace_back(Token{name, Meaning::Constant, expr.text});
    if (name.empty() || (name + expr.text).find('\0') != std::string::npos)
      params::refuse(expr.location, "a token needs a name, and cannot hold a NUL");
    if (expr.kind == Expr::Kind::Text || expr.kind == Expr::Kind::Number) continue;
    if (expr.kind != Expr::Kind::Call || expr.text != "GETENV" || expr.arguments.size() != 2)
      params::refuse(expr.location, "a token is a constant in single quotes, or @GETENV with two arguments");
    const std::string item = to_upper(expr.arguments[0].text + " " + expr.arguments[1].text);
    const auto fixed = fixed_environment(group, source.handle());
    if (kOfChange.contains(item)) {
      token.meaning = kOfChange.at(item);
    } else if (fixed.contains(item)) {
      token.constant = fixed.at(item);
    } else if (item.starts_with("OSVARIABLE ")) {
      const char* value = std::getenv(expr.arguments[1].text.c_str());
      token.constant = value != nullptr ? value : "";
    } else {
      params::refuse(expr.location,
                     "an extract has no @GETENV for {}; PostgreSQL's log does not tell who made a change",
                     item);
    }
  }
}

void UserTokens::add_to(trail::NewChange& change, const Occasion& occasion) const {
  for (const Token& token : tokens_) {
    std::string& value = change.user_tokens.emplace_back(token.name, "").second;
    switch (token.meaning) {
      case Meaning::Constant: value = token.constant; break;
      case Meaning::Csn: value = occasion.csn; break;
      case Meaning::TransactionId: value = occasion.transaction_id; break;
      case Meaning::CommitTime: append_date_time(value, to_date_time(occasion.commit_time)); break;
      case Meaning::Table: value = change.table->name; break;
      case Meaning::Operation: value = operation_of(change.layout); break;
    }
  }
}

}  // namespace trailkeep::capture
