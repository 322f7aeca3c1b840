-- Opens, edits, asks and fixes as a user would, and writes what it saw to $SEEN as JSON.
local seen = {}

local function lines_reported(buffer)
  return vim.tbl_map(function(each) return each.lnum + 1 end, vim.diagnostic.get(buffer))
end

local function await(buffer, count)
  local arrived = vim.wait(60000, function() return #lines_reported(buffer) == count end, 10)
  assert(arrived, "expected " .. count .. ", got " .. vim.inspect(vim.diagnostic.get(buffer)))
end

local function run()
  -- Newer versions would choose UTF-8, in which a column is only a byte offset.
  local capabilities = vim.lsp.protocol.make_client_capabilities()
  capabilities.general = { positionEncodings = { "utf-16" } }
  local client = vim.lsp.start_client({
    capabilities = capabilities,
    cmd = { vim.env.CPPREWRITE, "server" },
    root_dir = vim.fn.getcwd(),
    flags = { debounce_text_changes = 0 },
    on_exit = function(status) seen.status = status end,
  })
  local function open(name)
    vim.cmd("hide edit " .. name)
    vim.lsp.buf_attach_client(0, client)
    return vim.api.nvim_get_current_buf()
  end
  local function ask(buffer, method, params)
    params.textDocument = { uri = vim.uri_from_bufnr(buffer) }
    return vim.lsp.buf_request_sync(buffer, "textDocument/" .. method, params, 60000)[client].result
  end

  local kernel = open("zero.cuh")
  await(kernel, 1)
  local found = vim.diagnostic.get(kernel)[1]
  seen.message = found.message
  seen.marked = vim.fn.getline(found.lnum + 1):sub(found.col + 1, found.end_col)
  vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col + #"(n * " })
  local position = vim.lsp.util.make_position_params(0, "utf-16").position
  seen.hover = ask(kernel, "hover", { position = position }).contents.value

  local host = open("clear.cu")
  seen.lens = ask(host, "codeLens", {})[1].command.title
  local bound = "  TORCH_CHECK(x.size(0) <= 64 && x.size(1) <= 64 && x.size(2) <= 64);"
  vim.api.nvim_buf_set_lines(host, 3, 3, true, { bound })
  await(kernel, 0)
  vim.api.nvim_buf_set_lines(host, 3, 4, true, {})
  await(kernel, 1)

  local range = { start = position, ["end"] = position }
  local actions = ask(kernel, "codeAction", { range = range, context = { diagnostics = {} } })
  seen.actions = vim.tbl_map(function(action) return action.title end, actions)
  vim.lsp.util.apply_workspace_edit(actions[1].edit, "utf-16")
  await(kernel, 0)
  vim.cmd("silent wall")
  vim.lsp.stop_client(client)
  vim.wait(60000, function() return seen.status ~= nil end, 10)
end

seen.error = select(2, pcall(run))
vim.fn.writefile({ vim.json.encode(seen) }, vim.env.SEEN)
vim.cmd("qall!")
